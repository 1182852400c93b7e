frames_per_chunk: 500
