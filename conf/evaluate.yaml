defaults:
  - base
  - _self_
  - experiment: null

circuit: circuit3
laps: 1.0
variety: 0.0 # above 0, the seed changes the appearance of the scene too
report: true # false writes only the scores and logs, which is quicker in a sweep

hydra:
  help:
    header: |
      Score closed-loop laps, and write metrics.json and report.html.

        iliar evaluate controller=mpc circuit=random:7
        iliar evaluate controller=autopilot controller.model_path=model.onnx
        iliar evaluate 'circuit=[circuit1,my_circuits/]' laps=2
