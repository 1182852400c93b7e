"""From recorded frames to an ONNX file. Only this package imports torch or MLflow."""
