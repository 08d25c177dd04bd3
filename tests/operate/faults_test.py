import os
import signal

from machines import Machines
from sandbox import WORKER, Sandbox, main


class Processes(Sandbox):
    def used_bytes(self):
        return sum(worker["memory"]["used_bytes"] for worker in self.workers())

    def test_a_started_cluster_replaces_a_killed_worker_and_records_the_new_one(self):
        victim = self.start()["workers"][0]["pid"]
        client = self.holding_client()
        os.kill(victim, signal.SIGKILL)
        self.assertEqual(self.ends_quietly(client), "ok\n")

        def replaced():
            recorded = {worker["pid"] for worker in self.published()["workers"]}
            return victim not in recorded and recorded == {worker["pid"] for worker in self.workers()}

        self.wait_until(replaced, "the cluster file names the replacement")
        self.stop()
        self.assert_nothing_left()

    def test_a_call_waits_for_a_worker_to_join(self):
        self.start_scheduler()
        worker = self.spawn(*WORKER)
        client = self.holding_client(1)
        worker.kill()
        self.wait_until(lambda: not self.workers(), "the worker is lost")
        print(file=client.stdin, flush=True)
        self.spawn(*WORKER)
        self.assertEqual(self.ends_quietly(client), "ok\n")

    def test_a_killed_clients_arrays_are_freed(self):
        self.start()
        client = self.holding_client()
        self.assertGreater(self.used_bytes(), 0)
        client.kill()
        self.wait_until(lambda: self.used_bytes() == 0, "its arrays are freed")

    def test_a_worker_leaves_a_scheduler_that_is_frozen(self):
        scheduler = self.start_scheduler("--worker-timeout", "2s")
        worker = self.spawn(*WORKER)
        self.computes(1)
        scheduler.send_signal(signal.SIGSTOP)
        self.assertIn("The scheduler has gone", self.finish(worker)[0])


class Partitions(Machines):
    def cluster_holding_an_array(self):
        head, left, right, desk = self.network_of("head", "left", "right", "desk")
        self.start_scheduler("--interface", "eth0", "--worker-timeout", "2s", inside=head)
        workers = [self.spawn(*inside, *WORKER) for inside in (left, right)]
        client = self.spawn(*desk, "checking_client", 2, "hold")
        self.assertEqual([client.stdout.readline(), client.stdout.readline()], ["connected\n", "holding\n"])
        return client, workers[1], right, desk

    def drop_packets(self, machine, *numbers):
        """Nothing is refused or reset: the packets go to a neighbour that does not exist."""
        for number in numbers:
            self.succeeds(*machine, *f"ip neighbour replace 198.51.100.{number} lladdr 2:0:0:0:0:1 dev eth0".split())

    def test_a_worker_that_is_cut_off_costs_only_time(self):
        client, worker, right, desk = self.cluster_holding_an_array()
        self.drop_packets(right, 1, 2, 4)
        self.assertEqual(self.ends_quietly(client), "ok\n")
        self.assertEqual([each["host"] for each in self.workers(inside=desk)], ["left"])
        self.finish(worker)

    def test_workers_that_cannot_reach_each_other_end_the_call_with_the_cause(self):
        client, _, right, desk = self.cluster_holding_an_array()
        self.drop_packets(right, 2)
        self.ends_with_error(client, "gave up after 6 attempts.*lost the connection to another worker")
        self.assertEqual(len(self.workers(inside=desk)), 2)

    def test_a_client_that_cannot_reach_a_worker_ends_the_call_with_the_cause(self):
        client, _, right, _ = self.cluster_holding_an_array()
        self.drop_packets(right, 4)
        self.ends_with_error(client, "gave up after 6 attempts.*the client")


if __name__ == "__main__":
    main()
