"""All that one Studio holds, as the routes receive it."""

import asyncio
import threading
from pathlib import Path
from typing import Annotated, Literal

from fastapi import Depends, HTTPException, Request

from pytest_vlm.core.folders import is_run_folder
from pytest_vlm.media import MediaStore
from pytest_vlm.records import is_running, read_manifest
from pytest_vlm.running import Asker, Project
from pytest_vlm.studio.bounds import Bounds
from pytest_vlm.studio.launcher import Launcher
from pytest_vlm.studio.library import Library
from pytest_vlm.studio.uploads import Uploads

State = Literal["starting", "running", "stopping", "stopped", "complete", "failed"]
LIVE = ("starting", "running", "stopping")


class Workbench:
    def __init__(self, project: Project, config: Path | None) -> None:
        self.project = project
        self.bounds = Bounds(project)
        self.uploads = Uploads(self.bounds.scratch)
        self.launcher = Launcher(self.bounds, config and config.absolute())
        self.library = Library(self.bounds)
        self.media = MediaStore()
        self.asker = Asker(project)
        self.writing = threading.Lock()
        """Held while a task or a verdict is checked and appended."""
        self._probing = threading.Lock()

    def state(self, name: str) -> State:
        folder = self.bounds.run_path(name)
        if self.launcher.alive(name):
            if name in self.launcher.stopping:
                return "stopping"
            return "running" if is_run_folder(folder) else "starting"
        if not is_run_folder(folder):
            if self.launcher.launch(name):
                return "failed"
            raise HTTPException(404, f"There is no run named {name}")
        with self._probing:  # a probe takes the lock for a moment, which another would mistake
            if is_running(folder):
                return "running"
        return "complete" if read_manifest(folder).complete else "stopped"

    async def unload(self) -> None:
        """Free the warm model, so that a run has the device to itself."""
        asker, self.asker = self.asker, Asker(self.project)
        await asker.close()

    async def close(self) -> None:
        await asyncio.to_thread(self.launcher.close)
        await self.asker.close()
        self.media.close()
        self.uploads.close()


async def _workbench(request: Request) -> Workbench:
    bench: Workbench = request.app.state.bench
    return bench


Bench = Annotated[Workbench, Depends(_workbench)]
