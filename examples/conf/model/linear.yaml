_target_: my_parts.Linear
pool_px: 16
