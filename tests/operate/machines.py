"""Machines for a test: each is a process that holds namespaces open, so the host's network is untouched."""

import shutil
import subprocess

from sandbox import Sandbox

SEPARATE = ("--net", "--ipc", "--uts", "--mount")


class Machines(Sandbox):
    def new_machine(self, name):
        script = f"hostname {name}; mount -t sysfs sysfs /sys; ip link set lo up; echo up; exec cat"
        holder = self.spawn("unshare", *SEPARATE, "sh", "-ec", script)
        self.assertEqual(holder.stdout.readline(), "up\n")
        return holder.pid, ("nsenter", "--target", holder.pid, *SEPARATE)

    def network_of(self, *names):
        """Joins new machines by a switch, and returns for each the words that run a command on it."""
        if not all(shutil.which(program) for program in ("ip", "unshare", "nsenter")):
            self.skipTest("needs iproute2 and util-linux")
        probe = "mount -t sysfs sysfs /sys && ip link add switch type bridge && ip link add one type veth peer name two"
        if subprocess.run(["unshare", *SEPARATE, "sh", "-c", probe], check=False).returncode != 0:
            self.skipTest("needs the privilege to make network namespaces")
        _, switch = self.new_machine("switch")
        self.succeeds(*switch, "ip", "link", "add", "switch", "up", "type", "bridge")
        machines = []
        for number, name in enumerate(names, 1):
            pid, inside = self.new_machine(name)
            self.succeeds(
                *switch, *f"ip link add name {name} up master switch type veth peer name eth0 netns {pid}".split()
            )
            self.succeeds(*inside, "sh", "-ec", f"ip address add 198.51.100.{number}/24 dev eth0; ip link set eth0 up")
            self.wait_until(
                lambda on=inside: "state UP" in self.succeeds(*on, "ip", "link", "show", "eth0"), "it is up"
            )
            machines.append(inside)
        return machines
