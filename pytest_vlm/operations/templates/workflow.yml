name: vlm
on: [push, pull_request]
permissions:
  contents: read

jobs:
  benchmark:
    runs-on: ubuntu-latest
    env:
      # mock says nothing about a model. Name yours here, and give its key, if it needs one:
      # OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
      BACKEND: mock
      # After a run that you accept: pytest-vlm baseline RUN --out vlm-baseline.json, and commit it.
      BASELINE: vlm-baseline.json
      # pytest-vlm is not on PyPI. Set this repository variable to where you keep it, such as
      # "pytest-vlm @ git+https://HOST/YOU/pytest-vlm@COMMIT" ("pytest-vlm[local] @ ..." for torch).
      SOURCE: ${{ vars.PYTEST_VLM_SOURCE }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install pytest-vlm
        run: pip install "${SOURCE:?set the repository variable PYTEST_VLM_SOURCE}"
      - name: Run the tasks  # the verdict also goes to the step summary
        run: |
          if [ -f "$BASELINE" ]; then
            set -- "--vlm-baseline=$BASELINE"
          else
            echo "::warning::$BASELINE is not committed, so regressions are not gated"
          fi
          pytest tasks --vlm-backend="$BACKEND" "$@" \
            --vlm-out=reports/runs/ci --vlm-report --junitxml=reports/runs/junit.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: vlm-report  # it holds answers and thumbnails: --vlm-no-media leaves pictures out
          path: reports/runs
