"""Opens an ONNX graph on the CPU."""

import os
from pathlib import Path
from typing import Any


def open_session(graph: Path, threads: int) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = max(1, threads)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # it would keep a plan for every batch shape
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
