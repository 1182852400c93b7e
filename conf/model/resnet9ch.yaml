_target_: iliar.learning.models.resnet9ch.PilotNetResNet9Ch
pretrained: true
weights: timm/resnet18.a1_in1k # on Hugging Face, or a local .safetensors file
dropout: 0.5
