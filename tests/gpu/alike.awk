# Succeeds if two CSV files have the same rows, and the column `name` agrees in each to within `share`.
BEGIN { FS = "," }
FNR == 1 {
  ++files
  for (i = 1; i <= NF; ++i) if ($i == name) column = i
  next
}
files == 1 { first[++rows] = $column }
files == 2 {
  ++compared
  if (($column - first[compared]) ^ 2 > (share * $column) ^ 2) {
    print "row " compared ": " first[compared] " against " $column
    differs = 1
  }
}
END { exit differs || !column || rows == 0 || compared != rows }
