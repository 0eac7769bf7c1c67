from dataclasses import dataclass

MEGABYTE = 1024 * 1024

# A cell that passes a limit is stopped. The system refuses outright at this multiple of it, so
# that a cell which stays just under a limit still leaves the next exercise room to run.
HEADROOM = 2


@dataclass(frozen=True)
class Limits:
    """What one submission may use."""

    cell_seconds: float = 10
    notebook_seconds: float = 300
    memory_mb: int = 1024
    processes: int = 128  # threads count too
    disk_mb: int = 128
    output_kb: int = 64  # kept of each cell
    file_mb: int = 100  # the notebook and the files beside it
    cells: int = 2000
