import json
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from sandbox import Sandbox, main

BENCH = ("shoal", "bench", "--device", "cpu", "--size", 400, "--chunk-size", 100, "--iterations", 3)


class Watching(Sandbox):
    def test_progress_is_plain_lines_in_a_pipe(self):
        self.start()
        client = self.spawn("monitored_client", "endless")
        done = []
        while len(set(done)) < 2:
            line = client.stderr.readline()
            self.assertRegex(line, r"^shoal: \d+% \d+/3\d{4} tasks(, [\d.]+/s, [\w. ]+ left)?\n$")
            done.append(int(re.search(r"(\d+)/", line)[1]))
        self.assertEqual(done, sorted(done))

    def test_progress_counts_futures(self):
        self.start()
        _, err = self.finish(self.spawn("monitored_client", "futures"))
        self.assertRegex(err.splitlines()[-1], r"^shoal: 100% 7/7 tasks")

    def test_progress_is_one_redrawn_line_on_a_terminal(self):
        self.start()
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        environment = self.environment | {"TERM": "xterm"}
        self.children.append(subprocess.Popen(["monitored_client", "endless"], env=environment, stderr=theirs))
        os.close(theirs)
        text = ""
        while text.count("left\x1b[K") < 2:
            text += os.read(ours, 4096).decode()
        self.assertRegex(text, r"^\rshoal \[#* *\] \d+% ")
        self.assertNotIn("\n", text)

    def test_bench_traces_plots_and_gives_the_bandwidth_of_each_pair(self):
        files = ("--trace", "trace.json", "--plot", "plot.svg")
        result = json.loads(self.succeeds(*BENCH, "exchange", "--workers", 2, "--json", *files))["results"][0]
        self.assertGreater(result["moved_bytes"], 0)
        self.assertEqual(sum(pair["bytes"] for pair in result["pairs"]), result["moved_bytes"])
        labels = list(ElementTree.parse(self.scratch / "plot.svg").getroot().itertext())
        for pair in result["pairs"]:
            self.assertGreater(pair["bytes_per_second"], 0)
            self.assertIn(f"{pair['from']} to {pair['to']}", labels)
        events = json.loads((self.scratch / "trace.json").read_text())["traceEvents"]
        self.assertGreaterEqual(sum(event["args"]["tasks"] for event in events if event["name"] == "add"), 4 * 16)
        self.assertRegex(self.succeeds(*BENCH, "exchange", "--workers", 2), r"exchange +worker-\d +worker-\d .*B/s")

    def test_bench_shows_progress_when_asked_and_refuses_a_bad_path_at_once(self):
        out, err = self.finish(self.spawn(*BENCH, "sum", "--workers", 1, "--progress", "--json"))
        self.assertRegex(err, "sum: 100% 4/4 iterations")
        self.assertEqual(json.loads(out)["iterations"], 3)
        for flag in ("--trace", "--plot"):
            self.fails("cannot write .*absent", *BENCH[:-1], 10_000_000, flag, "absent/file")
            self.fails("not a regular file", *BENCH[:-1], 10_000_000, flag, self.folder)
        self.fails("the same file", *BENCH, "--trace", "both", "--plot", "both")
        self.fails("the same file", *BENCH, "--trace", "both", "--plot", "./both")

    def test_a_benchmark_that_fails_still_leaves_its_trace(self):
        self.fails("use smaller chunks", *BENCH, "resident", "--device-memory-limit", "1kB", "--trace", "trace.json")
        self.assertIn("traceEvents", json.loads((self.scratch / "trace.json").read_text()))

    def test_a_profiler_gets_an_nvtx_range_for_each_launch(self):
        listener = Path(shutil.which("monitored_client")).parent.parent / "lib" / "libnvtx_listener.so"
        log = self.scratch / "ranges"
        self.succeeds(*BENCH, "generate", "--workers", 1, NVTX_INJECTION64_PATH=str(listener), NVTX_LOG=str(log))
        lines = log.read_text().splitlines()
        self.assertLessEqual({"normal", "add"}, set(lines[0::2]))
        self.assertEqual(lines[1::2], ["end"] * len(lines[0::2]))


if __name__ == "__main__":
    main()
