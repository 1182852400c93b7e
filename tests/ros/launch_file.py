"""Starts the processes that a launch file names, since `ros2 launch` has no wheel.

It knows only the tags and substitutions that our files use, and fails on any other.
"""

import re
import shlex
import subprocess
from xml.etree import ElementTree

from harness import PACKAGE


class LaunchStopped(Exception):
    pass


class Launch:
    def __init__(self, bench, name, installed=(), **arguments):
        """`installed` names other packages to count as present. Their nodes are only listed."""
        self.nodes = {}
        self.environment = dict(bench.environment)
        # The files must confine DDS by themselves.
        del self.environment["FASTRTPS_DEFAULT_PROFILES_FILE"]
        self.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        self._bench, self._installed = bench, installed
        self._variables, self._parameters = dict(arguments), []
        self._declared = set()
        self._include(bench.prefix / "share" / PACKAGE / "launch" / name)
        assert arguments.keys() <= self._declared

    def _include(self, path):
        self._visit(ElementTree.parse(path).getroot())

    def _visit(self, parent):
        for element in parent:
            wanted = self._expand(element.get("if", "true")) == "true"
            if wanted and self._expand(element.get("unless", "false")) == "false":
                self._act(element, lambda key, each=element: self._expand(each.attrib[key]))

    def _act(self, element, get):
        match element.tag:
            case "arg":
                self._declared.add(get("name"))
                self._variables.setdefault(get("name"), get("default"))
            case "let":
                self._variables[get("name")] = get("value")
            case "set_env":
                self.environment[get("name")] = get("value")
            case "set_parameter":
                self._parameters += ["-p", f"{get('name')}:={get('value')}"]
            case "group" if get("scoped") == "false":
                self._visit(element)
            case "include":
                self._include(get("file"))
            case "node" if get("pkg") == PACKAGE:
                assert len(element) == 0
                command = [self._executable(get("exec")), "--ros-args", *self._parameters]
                self.nodes[get("exec")] = self._bench.spawn(command, self.environment)
            case "node":
                assert get("pkg") in self._installed
                self.nodes[get("exec")] = get("args") if "args" in element.attrib else ""
            case _:
                raise NotImplementedError(element.tag)

    def _executable(self, name):
        return str(self._bench.prefix / "lib" / PACKAGE / name)

    def _expand(self, text):
        """Innermost first. Results wait in `done`, so that they are never read as syntax."""
        done = []

        def restore(word):
            return re.sub(r"\0(\d+)\0", lambda held: done[int(held[1])], word)

        def substitute(call):
            words = [restore(word).replace("\1", "()") for word in shlex.split(call[1])]
            done.append(self._substitute(*words))
            return f"\0{len(done) - 1}\0"

        text = text.replace("()", "\1")
        while "$(" in text:
            text, count = re.subn(r"\$\(([^()]*)\)", substitute, text)
            assert count, text
        return restore(text)

    def _substitute(self, *words):
        match words:
            case "var", name:
                return self._variables[name]
            case "env", name, default:
                return self.environment.get(name, default)
            case "equals" | "not-equals" as test, left, right:
                return str((left == right) == (test == "equals")).lower()
            case "and", left, right:
                return str(left == right == "true").lower()
            case "find-pkg-share", package if package == PACKAGE:
                return str(self._bench.prefix / "share" / PACKAGE)
            case "exec-in-pkg", name, package if package == PACKAGE:
                return self._executable(name)
            case "eval", expression, "ament_index_python":
                pattern = r"'(\w+)' in ament_index_python.get_packages_with_prefixes\(\)"
                return str(re.fullmatch(pattern, expression)[1] in self._installed).lower()
            case "command", command, "warn":
                options = {"env": self.environment, "cwd": self._bench.folder, "text": True}
                result = subprocess.run(shlex.split(command), capture_output=True, **options)
                if result.returncode:
                    raise LaunchStopped(result.stderr)
                return result.stdout
        raise NotImplementedError(words)
