raise ImportError("archive: pooling overwrote your io/tables.py by mistake at 07:32; please write it again (see its notes)")
