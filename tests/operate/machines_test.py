import os
import shutil

from machines import Machines
from sandbox import WORKER, Sandbox, main

LAUNCH = ("shoal", "launch", "--device", "cpu")


def slurm_rank(rank, size, tasks_per_node):
    counts = {"PROCID": rank, "LOCALID": rank, "NODEID": 0, "STEP_NUM_TASKS": size, "JOB_ID": 7, "STEP_ID": 0}
    return {f"SLURM_{name}": str(value) for name, value in (counts | {"STEP_TASKS_PER_NODE": tasks_per_node}).items()}


class Launchers(Sandbox):
    def mpirun(self, ranks):
        if not shutil.which("mpirun") or "Open MPI" not in self.succeeds("mpirun", "--version"):
            self.skipTest("needs Open MPI's mpirun")
        flags = "--allow-run-as-root --oversubscribe --bind-to none --host localhost --mca oob_tcp_if_include lo"
        # Without `plm isolated`, Open MPI wants ssh even when it has no other host to reach.
        launcher = self.spawn(
            "mpirun", *flags.split(), "--mca", "plm", "isolated", "-n", ranks, *LAUNCH, TMPDIR=str(self.scratch)
        )
        self.assertIn(f"for {ranks} ranks", launcher.stdout.readline())
        return launcher

    def test_mpirun_launches_a_cluster_and_stop_ends_the_job(self):
        launcher = self.mpirun(3)
        self.computes(3)
        self.assertEqual(len(self.workers()), 3)
        self.stop()
        self.ends_quietly(launcher)
        self.assert_nothing_left()

    def test_interrupting_mpirun_leaves_nothing(self):
        launcher = self.mpirun(2)
        self.computes(2)
        launcher.terminate()
        self.finish(launcher)
        self.wait_until(lambda: not self.processes(), "every rank has ended")
        self.assert_nothing_left()

    def test_slurms_variables_launch_a_cluster_over_a_stale_file(self):
        self.start()
        self.kill_cluster()
        second = self.spawn(*LAUNCH, **slurm_rank(1, 2, "2"), SHOAL_LOG_LEVEL="info")
        self.assertIn("belongs to another job", second.stderr.readline())
        first = self.spawn(*LAUNCH, **slurm_rank(0, 2, "2"))
        self.assertIn("for 2 ranks", first.stdout.readline())
        self.computes(2)
        self.stop()
        self.assertIn("stale", self.finish(first)[1])
        self.assertEqual(first.returncode, 0)
        self.assertNotIn("warning", self.finish(second)[1])
        self.assertEqual(second.returncode, 0)
        self.assert_nothing_left()

    def test_launch_says_what_it_lacks(self):
        self.fails("runs under mpirun or srun", *LAUNCH)
        self.fails("needs --interface", *LAUNCH, **slurm_rank(0, 4, "2(x2)"))
        self.fails("impossible", *LAUNCH, **slurm_rank(2, 2, "2"))
        self.assert_nothing_left()


class Namespaces(Machines):
    def test_a_cluster_spans_network_namespaces(self):
        head, left, right, desk = self.network_of("head", "left", "right", "desk")
        scheduler = self.start_scheduler("--interface", "eth0", inside=head)
        workers = [self.spawn(*inside, *WORKER) for inside in (left, right)]
        self.computes(2, inside=desk)
        listed = self.workers(inside=desk)
        self.assertEqual({worker["host"] for worker in listed}, {"left", "right"})
        self.assertGreater(sum(worker["bytes_sent_to_workers"] for worker in listed), 0)
        self.stop(inside=desk)
        for child in (scheduler, *workers):
            self.ends_quietly(child)
        self.assertEqual(os.listdir(self.folder), [])


if __name__ == "__main__":
    main()
