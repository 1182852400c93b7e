defaults:
  - base
  - _self_
  - override model: resnet9ch # transformer and multicam start from the same weights

hydra:
  help:
    header: |
      Download pretrained weights into the Hugging Face cache, for nodes without internet.

        iliar prefetch
        iliar prefetch model.weights=timm/resnet18.tv_in1k
        iliar prefetch model=timm model.name=resnet50.a1_in1k
        iliar prefetch out=weights
