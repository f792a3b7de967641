"""A model as one ONNX file. Only `card` may be imported by a run: the rest loads onnx or onnxruntime."""
