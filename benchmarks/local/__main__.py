import sys

from benchmarks.local import ROWS

for name in sys.argv[1:] or ROWS:
    for row in ROWS[name]():
        verdict = {True: "met", False: "NOT MET", None: "no verdict"}[row.met]
        print(f"{row.work}\n  target: {row.target}\n  {verdict}: {row.measured}", flush=True)
