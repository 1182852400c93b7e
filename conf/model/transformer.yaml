_target_: iliar.learning.models.transformer.PilotNetTransformer
pretrained: true
weights: timm/resnet18.a1_in1k # on Hugging Face, or a local .safetensors file
encoder:
  layers: 2
  heads: 8
  dropout: 0.1
