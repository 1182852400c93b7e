_target_: iliar.learning.models.pilotnet.PilotNet
channels: [32, 48, 64, 64] # each layer halves the image
hidden: 128
dropout: 0.0
