"""Writes the Parquet samples beside this file with pandas and pyarrow, and each as CSV."""

import decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

values = [0.1, -2.5, None, 1e-7, 12345678.9, 6.0]
frames = {
    "zone": pd.DataFrame({"t": pd.date_range("2024-03-30 23:00", periods=6, freq="h", tz="Europe/Berlin"), "y": values}),
    "offset": pd.DataFrame({"t": pd.date_range("2024-01-01", periods=6, freq="15min", tz="+05:30"), "y": pd.array([1, None, 3, -4, 9, 2], dtype="Int64")}),
    "index": pd.DataFrame({"y": pd.array(values, dtype="float32")}, index=pd.date_range("2024-01-01", periods=6, freq="D")),
    "ids": pd.DataFrame({
        "id": pd.Categorical(["007", "b"] * 3),
        "t": pd.date_range("2000-01-01", periods=3, freq="MS").repeat(2).date,
        "y": [decimal.Decimal(text) for text in "1.25 -0.01 3.50 -400.00 5.75 0.00".split()],
    }),
    "int96": pd.DataFrame({"t": pd.date_range("2024-01-01", periods=6, freq="1500ms"), "y": pd.array([200, 3, 255, 0, 9, 7], dtype="uint8")}),
}
for name, frame in frames.items():
    frame.to_csv(f"{name}.csv", index=name == "index")
    if name in ("zone", "int96"):  # without the metadata of pandas
        table = pa.Table.from_pandas(frame).replace_schema_metadata()
        pq.write_table(table, f"{name}.parquet", use_deprecated_int96_timestamps=name == "int96", compression="zstd")
    else:
        frame.to_parquet(f"{name}.parquet", row_group_size=4)
