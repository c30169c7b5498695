"""The least that asks the tasks: no stream, no checks, no records. Prints the answers by id.

python endpoint_bare.py TASKS BASE_URL
"""

import asyncio
import json
import sys
from base64 import b64encode
from pathlib import Path

import aiohttp


async def main(file: Path, url: str) -> None:
    tasks = iter([json.loads(line) for line in file.read_bytes().splitlines()])
    answers = {}

    async def work(session: aiohttp.ClientSession) -> None:
        for task in tasks:
            picture = b64encode((file.parent / task["media"]).read_bytes()).decode()
            content = [
                {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{picture}"}},
                {"type": "text", "text": task["prompt"]},
            ]
            body = {"model": "model", "messages": [{"role": "user", "content": content}]}
            async with session.post(f"{url}/chat/completions", json=body) as response:
                answers[task["id"]] = (await response.json())["choices"][0]["message"]["content"]

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(work(session) for _ in range(32)))
    print(json.dumps(answers))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), sys.argv[2]))
