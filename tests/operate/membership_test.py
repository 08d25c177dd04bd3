import json
import os
import signal

from sandbox import WORKER, Sandbox, main, process_file, reserved_port


class Membership(Sandbox):
    def waiting_worker(self, *flags, **variables):
        worker = self.spawn(*WORKER, *flags, **variables)
        self.assertIn("Waiting for the scheduler", worker.stdout.readline())
        return worker

    def test_a_worker_may_start_before_its_scheduler(self):
        worker = self.waiting_worker()
        scheduler = self.start_scheduler()
        self.computes(1)
        self.stop()
        self.ends_quietly(scheduler)
        self.ends_quietly(worker)
        self.assert_nothing_left()

    def test_a_worker_with_an_address_and_token_may_start_first_too(self):
        port = self.enterContext(reserved_port()).getsockname()[1]
        self.environment["SHOAL_TOKEN"] = "agreed beforehand"
        self.waiting_worker("--address", f"ucx://127.0.0.1:{port}", SHOAL_CLUSTER_FILE="absent.json")
        self.start_scheduler("--port", port)
        self.computes(1)

    def test_a_worker_gives_up_when_no_scheduler_appears(self):
        self.fails("found no scheduler in 200 ms", *WORKER, "--scheduler-wait", "200ms")

    def test_a_worker_joins_a_running_cluster_and_stop_ends_it_even_if_frozen(self):
        cluster = self.start()
        worker = self.spawn(*WORKER, "--address", cluster["address"], SHOAL_TOKEN=cluster["token"])
        self.computes(3)
        worker.send_signal(signal.SIGSTOP)
        self.stop()
        self.assert_nothing_left()

    def test_a_wrong_or_missing_token_gets_its_own_error(self):
        cluster = self.start()
        self.fails("token is not this cluster's", *WORKER, "--address", cluster["address"], SHOAL_TOKEN="wrong")
        self.fails("set SHOAL_TOKEN", *WORKER, "--address", cluster["address"])
        (self.scratch / "wrong.json").write_text(json.dumps(cluster | {"token": "wrong"}))
        self.fails("token is not this cluster's", "checking_client", 1, SHOAL_CLUSTER_FILE="wrong.json")
        self.assertEqual(len(self.workers()), 2)
        self.computes()

    def test_the_token_is_in_no_log_output_or_command_line(self):
        token = self.start(SHOAL_LOG_LEVEL="debug")["token"]
        self.assertRegex(token, "^[0-9a-f]{32}$")
        self.computes()
        texts = [process_file(pid, "cmdline") for pid in self.processes()]
        texts += [self.succeeds("shoal", "cluster", *words) for words in (["logs"], ["status"], ["status", "--json"])]
        (self.scratch / "cut.json").write_text(f'{{"token": "{token}')
        texts.append(self.fails("not a cluster file", "shoal", "cluster", "status", "--cluster-file", "cut.json"))
        self.assertNotIn(token, "".join(texts))

    def test_sigterm_makes_a_worker_hand_its_chunks_over(self):
        self.start_scheduler()
        leaver, heir = self.spawn(*WORKER), self.spawn(*WORKER)
        client = self.holding_client()
        before = {worker["pid"]: worker for worker in self.workers()}[heir.pid]
        leaver.terminate()
        self.assertIn("Left the cluster", self.ends_quietly(leaver))
        [after] = self.workers()
        received = after["bytes_received_from_workers"] - before["bytes_received_from_workers"]
        self.assertEqual(received, 400 * 400 * 8 // 2)
        self.assertEqual(self.ends_quietly(client), "ok\n")

    def test_chunks_pass_on_when_several_workers_leave_at_once(self):
        self.start_scheduler()
        workers = [self.spawn(*WORKER) for _ in range(4)]
        client = self.holding_client(4)
        for leaver in workers[1:]:
            leaver.terminate()
        for leaver in workers[1:]:
            self.ends_quietly(leaver)
        self.assertEqual(self.ends_quietly(client), "ok\n")

    def test_the_last_worker_leaves_and_says_that_its_chunks_are_lost(self):
        self.start_scheduler()
        worker = self.spawn(*WORKER)
        self.holding_client(1)
        worker.terminate()
        self.assertIn("its chunks are lost: no other worker is left", self.finish(worker)[1])

    def test_a_killed_scheduler_fails_a_waiting_client_and_ends_its_workers(self):
        scheduler = self.start_scheduler()
        worker = self.spawn(*WORKER)
        self.computes(1)
        client = self.spawn("checking_client", 2)
        self.assertEqual(client.stdout.readline(), "connected\n")
        scheduler.kill()
        self.ends_with_error(client, "scheduler")
        self.assertIn("The scheduler has gone", self.finish(worker)[0])

    def test_a_killed_scheduler_fails_a_pending_computation(self):
        cluster = self.start()
        client = self.holding_client()
        for worker in cluster["workers"]:
            os.kill(worker["pid"], signal.SIGSTOP)
        print(file=client.stdin, flush=True)
        os.kill(cluster["scheduler"]["pid"], signal.SIGKILL)
        self.ends_with_error(client, "scheduler")


if __name__ == "__main__":
    main()
