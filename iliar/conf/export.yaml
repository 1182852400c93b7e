defaults:
  - base
  - _self_

run: null # a run's folder or a checkpoint; null is the newest run in runs/
precision: fp32 # or int8
filename: model.onnx

hydra:
  help:
    header: |
      Write a trained network as one ONNX file, under models/.

        iliar export
        iliar export run=runs/resnet9ch-0123456789 precision=int8
        iliar export out=models filename=PilotNetResNet.onnx
