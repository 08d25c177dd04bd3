from pathlib import Path

from sandbox import START, WORKER, Sandbox, main


class Transports(Sandbox):
    def settings_after_computing(self, *flags, **variables):
        self.start(*flags, **variables)
        self.computes()
        first, second = self.workers()
        self.assertGreater(first["bytes_sent_to_workers"] + second["bytes_sent_to_workers"], 0)
        self.assertEqual(first["ucx_config"], second["ucx_config"])
        self.stop()
        self.assert_nothing_left()
        return first["ucx_config"]

    def test_the_default_transports_are_tuned_and_stay_on_loopback(self):
        expected = {"TLS": "tcp,posix,cma", "NET_DEVICES": "lo", "MM_ERROR_HANDLING": "y", "TCP_TX_SEG_SIZE": "1M"}
        self.assertLessEqual(expected.items(), self.settings_after_computing().items())

    def test_each_transport_switch_reaches_the_workers_and_chunks_still_move(self):
        for flags, allowed in (
            ("--protocol tcp", "tcp"),
            ("--enable-tcp-over-ucx --disable-infiniband --disable-nvlink --disable-rdmacm", "tcp,posix,cma"),
            ("--interface lo --ucx-net-devices auto --disable-infiniband", "tcp,posix,cma"),
        ):
            with self.subTest(flags):
                self.assertEqual(self.settings_after_computing(*flags.split())["TLS"], allowed)

    def test_a_joining_worker_follows_the_clusters_transport_switches(self):
        self.start_scheduler("--protocol", "tcp")
        self.spawn(*WORKER)
        self.computes(1)
        self.assertEqual(self.workers()[0]["ucx_config"]["TLS"], "tcp")

    def test_the_users_ucx_variables_win(self):
        settings = self.settings_after_computing(UCX_TLS="tcp", UCX_TCP_TX_SEG_SIZE="256K")
        self.assertEqual((settings["TLS"], settings["TCP_TX_SEG_SIZE"]), ("tcp", "256K"))

    def test_an_absent_or_contradictory_transport_fails_the_start_by_name(self):
        for flags, name in (
            ("--enable-nvlink", "enable_nvlink"),
            ("--enable-rdmacm", "enable_rdmacm"),
            ("--interface nosuch0", "nosuch0"),
            ("--ucx-net-devices nosuch_0:1", "nosuch_0:1"),
            ("--disable-tcp-over-ucx --disable-infiniband", "enable_tcp_over_ucx is false.*needs TCP"),
            ("--protocol tcp --enable-infiniband", "enable_infiniband"),
            ("--protocol tcp --disable-tcp-over-ucx", "enable_tcp_over_ucx"),
        ):
            self.fails(f"shoal: .*{name}", *START, *flags.split())
            self.assert_nothing_left()
        self.fails("TCP is asked for", *START, "--enable-tcp-over-ucx", UCX_TLS="sm")
        self.fails("UCX_TLS=sm leaves", *START, UCX_TLS="sm")
        self.assert_nothing_left()

    def test_asking_for_infiniband_fails_where_there_is_none(self):
        if any(Path("/sys/class/infiniband").glob("*")):
            self.skipTest("this machine has InfiniBand")
        self.fails("enable_infiniband .* no active InfiniBand port", *START, "--enable-infiniband")
        self.fails("enable_tcp_over_ucx is false.*needs TCP", *START, "--disable-tcp-over-ucx")
        self.assert_nothing_left()

    def test_doctor_surveys_the_machine_and_measures_two_workers(self):
        report = self.succeeds("shoal", "doctor")
        for line in ("GPUs ", "driver ", r"UCX +1\.\d+", "transports .*tcp", "interfaces .*lo ", "InfiniBand ports "):
            self.assertRegex(report, f"(?m)^{line}")
        self.assertRegex(report, r"host memory +latency \d+ us, bandwidth \d+\.\d GB/s")
        self.assert_nothing_left()

    def test_doctor_says_what_to_change_when_shared_memory_is_off(self):
        self.assertRegex(self.succeeds("shoal", "doctor", UCX_TLS="tcp"), "(?s)What to change:.*no shared memory")
        self.assertRegex(self.succeeds("shoal", "doctor", "--protocol", "tcp"), "(?s)What to change:.*--protocol tcp")


if __name__ == "__main__":
    main()
