"""A Harbor environment over bubblewrap, for machines without Docker.

It stands in for the task's two images: only the verifier's has chessbench and Stockfish.
"""

import asyncio
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities


class Bubblewrap(BaseEnvironment):
    @staticmethod
    def type():
        return "bubblewrap"

    @property
    def capabilities(self):
        return EnvironmentCapabilities(disable_internet=True)

    def _validate_definition(self):
        assert (self.environment_dir / "Dockerfile").is_file()

    async def start(self, force_build):
        self.root = Path(tempfile.mkdtemp())
        for folder in ("app", "tmp", "logs/agent", "logs/verifier", "logs/artifacts"):
            (self.root / folder).mkdir(parents=True)
        self.programs = ["--tmpfs", "/usr/games"]
        if self.environment_dir.name == "tests":
            shutil.copytree(self.environment_dir, self.root / "tests")
            self.programs = ["--ro-bind", shutil.which("chessbench"), "/opt/chessbench"]

    async def stop(self, delete):
        shutil.rmtree(self.root)

    def outside(self, path):
        return self.root / str(path).lstrip("/")

    async def upload_file(self, source_path, target_path):
        shutil.copy(source_path, self.outside(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self.outside(target_dir), symlinks=True, dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copy(self.outside(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self.outside(source_dir), target_dir, symlinks=True, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        jail = ["bwrap", "--unshare-net", "--bind", self.root, "/", "--chdir", cwd or "/app"]
        for folder in ("/usr", "/etc", "/bin", "/lib", "/lib64", "/sys", "/proc"):
            jail += ["--ro-bind-try", folder, folder]
        jail += ["--dev", "/dev", *self.programs, "bash", "-c", command]
        env = {"PATH": "/opt:/usr/bin", "HOME": "/tmp", **(self._merge_env(env) or {})}
        if "CHESSBENCH_STOCKFISH" in os.environ:
            env["CHESSBENCH_STOCKFISH"] = os.environ["CHESSBENCH_STOCKFISH"]
        done = await asyncio.to_thread(
            subprocess.run, jail, env=env, capture_output=True, text=True, timeout=timeout_sec
        )
        return ExecResult(stdout=done.stdout, stderr=done.stderr, return_code=done.returncode)
