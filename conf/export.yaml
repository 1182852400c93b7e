defaults:
  - base
  - _self_

run: null # a run's folder, a checkpoint, or a folder of runs; null is runs/
sweep: null # export its winner; null is the newest run that beats a constant, or its sweep's winner
precision: fp32 # or int8
filename: model.onnx

hydra:
  help:
    footer: ""
    header: |
      Write a trained network as one ONNX file, under models/.

        iliar export
        iliar export run=runs/resnet9ch-0123456789 precision=int8
        iliar export sweep=model-seed-3fa2c1
        iliar export out=models filename=PilotNetResNet.onnx
