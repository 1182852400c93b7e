"""Packaging. It is here and not in pyproject.toml because colcon reads only this file."""

import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).resolve().parent  # colcon may run this file through a link
ROS_PACKAGE = "iliar_solution"


def requirements(name: str) -> list[str]:
    lines = (HERE / "requirements" / f"{name}.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def files(*patterns: str) -> list[str]:
    return sorted(str(path.relative_to(HERE)) for each in patterns for path in HERE.glob(each))


setup(
    name="iliar",
    version=re.findall(r'__version__ = "(.+)"', (HERE / "iliar/__init__.py").read_text())[0],
    description="Teach a car to drive from its cameras by cloning an expert",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.11",
    packages=[*find_packages(include=["iliar", "iliar.*"]), ROS_PACKAGE],
    package_dir={ROS_PACKAGE: "ros_nodes"},
    package_data={"iliar.conf": ["**/*.yaml"], "iliar.analysis": ["templates/*.html"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{ROS_PACKAGE}"]),
        (f"share/{ROS_PACKAGE}", ["package.xml"]),
        (f"share/{ROS_PACKAGE}/launch", files("launch/*.xml", "launch/*.rviz")),
        # Where `ros2 run` looks. As entry points, names such as `mpc` would land on the PATH.
        (f"lib/{ROS_PACKAGE}", files("resource/bin/*")),
    ],
    install_requires=requirements("car") + requirements("experts") + requirements("workstation"),
    extras_require={"dev": requirements("dev")},
    entry_points={"console_scripts": ["iliar = iliar.__main__:main"]},
)
