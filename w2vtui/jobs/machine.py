"""These now live in w2vtui.machine."""

from w2vtui.machine import free_memory, usable_cpus

__all__ = ["free_memory", "usable_cpus"]
