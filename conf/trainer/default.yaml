# Add any other argument of Lightning's Trainer as +trainer.KEY=...
max_epochs: 12
patience: 4 # epochs without a better val_loss
accelerator: auto # a GPU if there is one; or cpu, gpu
devices: 1
num_nodes: 1
precision: auto # bf16 where the hardware has it; or fp32, bf16
