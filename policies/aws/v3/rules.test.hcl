test "aws_dynamodb_recovery_removed: acts" {
  resource     = "aws_dynamodb_table"
  config       = { point_in_time_recovery = null }
  prior        = { point_in_time_recovery = [{ enabled = true }] }
  last_applied = prior
  planned      = prior
  schema {
    computed = [point_in_time_recovery]
    legacy   = true
  }
  expect {
    action  = "update"
    planned = { point_in_time_recovery = [{ enabled = false }] }
    rules   = ["aws_dynamodb_recovery_removed"]
  }
}

test "aws_dynamodb_recovery_removed: recovery that was never configured stays on" {
  resource = "aws_dynamodb_table"
  config   = { point_in_time_recovery = null }
  prior    = { point_in_time_recovery = [{ enabled = true }] }
  planned  = prior
  schema {
    computed = [point_in_time_recovery]
    legacy   = true
  }
  expect {
    action = "none"
    rules  = []
  }
}

test "aws_dynamodb_recovery_removed: so it does without a record" {
  resource     = "aws_dynamodb_table"
  config       = { point_in_time_recovery = null }
  prior        = { point_in_time_recovery = [{ enabled = true }] }
  last_applied = null
  planned      = prior
  schema {
    computed = [point_in_time_recovery]
    legacy   = true
  }
  expect {
    action = "none"
    rules  = []
  }
}
