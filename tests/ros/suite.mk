# The car's environment, with real rclpy. Its wheels re-execute every Python beside them, so it
# is not the one in .venv. Needs x86-64 Linux and a C++ compiler.
ROS_VENV := $(CURDIR)/.venv-ros
ROS_ENV := PATH="$(ROS_VENV)/bin:$$PATH" AMENT_PREFIX_PATH="$(ROS_VENV)"
SUITE_ENVIRONMENTS += .venv-ros/.installed

.PHONY: test-ros measure-ros

.venv-ros/.installed: $(addprefix requirements/,car.txt experts.txt ros.txt) tests/ros/requirements.txt
	$(PYTHON) -m venv --clear .venv-ros
	.venv-ros/bin/python -m pip install --quiet -r requirements/ros.txt -r tests/ros/requirements.txt
	@# The wheels name an include folder of the machine that built them.
	sed -i 's|/opt/python/[^"]*|$${_IMPORT_PREFIX}/include|' .venv-ros/share/*/cmake/*generator_pyExport.cmake
	for package in tf2_msgs ackermann_msgs; do \
		$(ROS_ENV) cmake -S tests/ros/$$package -B .venv-ros/build/$$package --log-level=WARNING -Wno-dev \
			-DBUILD_TESTING=OFF -DCMAKE_PREFIX_PATH="$(ROS_VENV)" -DCMAKE_INSTALL_PREFIX="$(ROS_VENV)" \
			-DPython3_EXECUTABLE="$(ROS_VENV)/bin/python" && \
		$(ROS_ENV) cmake --build .venv-ros/build/$$package --parallel 2 --target install > /dev/null || exit; \
	done
	@touch $@

test-ros: .venv-ros/.installed
	$(ROS_ENV) python -m pytest --numprocesses=2 -o pythonpath=". tests/ros" tests/ros

# The figures in docs/ros.md and docs/safety.md: make measure-ros MODEL=model.onnx [ONLY=latency]
measure-ros: .venv-ros/.installed
	$(ROS_ENV) PYTHONPATH=. python tests/ros/measure.py "$(MODEL)" $(ONLY)
