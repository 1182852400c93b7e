_target_: iliar.learning.models.timm_backbone.TimmModel
name: resnet18.a1_in1k # any of timm.list_models()
pretrained: true
weights: null # timm's own for that name; or a Hugging Face repository, or a local .safetensors file
dropout: 0.0
