# Add any other argument of Lightning's Trainer as +trainer.KEY=...
max_epochs: 15
patience: null # stop after so many epochs without a better val_loss, and keep the best; null runs them all
accelerator: auto # a GPU if there is one; or cpu, gpu
devices: 1
num_nodes: 1
precision: auto # bf16 where the hardware has it; or fp32, bf16
