defaults:
  - base
  - _self_
  - experiment: null

model_path: null # an ONNX file or a run, whose worst frames to show

hydra:
  help:
    header: |
      Write one page on what is wrong with recorded data, and how to mend it.

        iliar audit
        iliar audit data.root=data/my_car model_path=model.onnx
        iliar audit 'data.exclude=[my_car/stretch_0002:100-250]'
