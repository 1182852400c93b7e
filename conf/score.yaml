defaults:
  - base
  - _self_
  - override sim: replay
  - override controller: autopilot

model_path: ??? # an ONNX file, or a run
report: true # false writes only metrics.json
circuit: [] # the recordings bring their own
variety: 0.0

hydra:
  help:
    header: |
      Judge a network on a recording, and write metrics.json and report.html.

        iliar score model_path=model.onnx data.root=data/my_car
        iliar score model_path=runs/my_run data.root=data/another_day controller.follow_path=false
