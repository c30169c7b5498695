"""A summary, shown: in the terminal, as HTML and Markdown, as CSV and as charts.

jinja2 and matplotlib are imported only when a page or a chart is made.
"""

from pytest_vlm.report.assets import method_html, stylesheet
from pytest_vlm.report.build import EXPORTS, write_report
from pytest_vlm.report.describe import describe_record
from pytest_vlm.report.markdown import append_step_summary
from pytest_vlm.report.page import render_html, summary_table_html
from pytest_vlm.report.section import Section
from pytest_vlm.report.terminal import terminal_summary

__all__ = [
    "EXPORTS",
    "Section",
    "append_step_summary",
    "describe_record",
    "method_html",
    "render_html",
    "stylesheet",
    "summary_table_html",
    "terminal_summary",
    "write_report",
]
