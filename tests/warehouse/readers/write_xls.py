"""Writes excel_97.xls. Needs xlwt, which nothing else does."""

from datetime import date
from pathlib import Path

import xlwt

ROWS = [
    ["My cohort"],
    [],
    ["id", "Area (µm²)", "note", "surgery"],
    ["007", 0.4, "Zoë", date(2019, 3, 4)],
    [7, 1234.5, None, date(2020, 11, 1)],
    ["b", None, "x y", None],
]

workbook = xlwt.Workbook()
workbook.add_sheet("notes").write(0, 0, "Read me")
sheet = workbook.add_sheet("data")
for row, values in enumerate(ROWS):
    for column, value in enumerate(values):
        style = xlwt.easyxf(num_format_str="DD/MM/YYYY" if isinstance(value, date) else "General")
        sheet.write(row, column, value, style)
workbook.save(Path(__file__).with_name("excel_97.xls"))
