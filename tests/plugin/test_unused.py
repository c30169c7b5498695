"""Until a backend is chosen, the plugin is free."""

from tests.workspace import right


def test_it_collects_nothing_imports_nothing_heavy_and_skips_its_fixture(workspace):
    workspace.tasks({"not": "a task"})
    workspace.write(
        "test_suite.py",
        """
        import sys, pytest

        @pytest.mark.ocr
        def test_light():
            heavy = {"msgspec", "PIL", "aiohttp", "numpy", "torch", "pytest_vlm.running"}
            assert not heavy & set(sys.modules)

        def test_model(vlm):
            assert False
        """,
    )
    ran = workspace.pytest("--strict-markers")
    assert "1 passed, 1 skipped" in ran.last_line, ran.output
    assert not (workspace.path / "reports").exists()


def test_task_files_without_a_backend_say_what_is_missing(workspace):
    workspace.tasks(right(1))
    assert "--vlm-backend" in workspace.pytest("tasks").output
