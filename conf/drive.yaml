defaults:
  - base
  - mux: default
  - controller@autopilot: autopilot # what drives if controller=teleop is given a model
  - _self_
  - experiment: null

circuit: circuit3
laps: 1.0
variety: 0.0 # above 0, the seed changes the appearance of the scene too
record: false # keep a person's or an expert's driving as chunks
record_root: data # each drive records to a new folder in it
dashboard: true
pace: 1.0 # simulated seconds for each real one; 0.5 is slow motion
replay: null # a saved drive, or a folder of results, to play on the dashboard instead

hydra:
  help:
    header: |
      Drive live, with the cameras and the dashboard. An arrow key or the gamepad takes over.

        iliar drive controller=pure_pursuit
        iliar drive controller=teleop circuit=circuit1 laps=3 record=true
        iliar drive controller=teleop controller.model_path=model.onnx record=true
        iliar drive replay=results/my_evaluation pace=4
