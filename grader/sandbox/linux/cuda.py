"""The additional paths and system calls that NVIDIA's driver needs in an isolated worker."""

from __future__ import annotations

from pathlib import Path

READABLE_PATHS = (
    *("/proc/driver/nvidia", "/proc/sys/vm", "/proc/cpuinfo", "/proc/meminfo", "/proc/devices"),
    *("/proc/modules", "/proc/filesystems", "/dev/urandom", "/etc/nvidia", "/usr/share/nvidia"),
    *("/sys/devices", "/sys/bus/pci", "/sys/module", "/sys/fs/cgroup"),
    *("/usr/lib/wsl", "/usr/local/nvidia", "/usr/local/cuda/compat"),  # other driver locations
)
SYSCALLS = "memfd_create eventfd2 pipe2 mlock munlock get_mempolicy readlink readlinkat"
# The ioctl type bytes of the driver, its memory manager and WSL2's driver. Any other type could
# address a socket, which can be configured to signal another process.
IOCTL_TYPES = (0x46, 0x00, 0x47)


def list_writable_paths() -> list[str]:
    """Return the device files, and /proc/self, where the driver sets its threads' names."""
    devices = [*Path("/dev").glob("nvidia*"), Path("/dev/dxg")]
    return [*map(str, devices), str(Path("/proc/self").resolve())]
