# Turning recovery off discards the history that the table could be restored from.
reveal "aws_dynamodb_recovery_removed" {
  resource   = "aws_dynamodb_table"
  attributes = [point_in_time_recovery]
  on_removal = [{ enabled = false }]
  reason     = "The provider leaves point-in-time recovery on once its block is deleted."
}
