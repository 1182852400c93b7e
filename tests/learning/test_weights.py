import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WEIGHTS = b"weights"


class Mirror(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", "b" * 64)
        self.send_header("Content-Length", str(len(WEIGHTS)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(WEIGHTS)


def test_weights_come_from_a_mirror_whose_time_out_is_set_to_decades(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "cache"),
            "HF_HUB_ETAG_TIMEOUT": "1500000000",
            "NO_PROXY": "127.0.0.1",
        }
        own = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        command = [sys.executable, "-m", "iliar", "prefetch", "out=weights"]
        result = subprocess.run(
            command, cwd=tmp_path, env=own | hub, capture_output=True, text=True
        )
        server.shutdown()
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "weights/resnet18.safetensors").read_bytes() == WEIGHTS
