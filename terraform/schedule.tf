# Holds the sweep, and the one-off schedules that the functions create when the database may sleep.
resource "aws_scheduler_schedule_group" "this" {
  name = var.name
  tags = var.tags
}

# Covers lost wake-ups, timers and expiries.
resource "aws_scheduler_schedule" "sweep" {
  name                = "sweep"
  group_name          = aws_scheduler_schedule_group.this.name
  schedule_expression = var.let_database_sleep ? "rate(1 day)" : "rate(1 minute)"

  flexible_time_window {
    mode = "OFF"
  }

  target {
    arn      = aws_lambda_alias.worker.arn
    role_arn = aws_iam_role.scheduler.arn
    input    = jsonencode({})
  }

  depends_on = [aws_iam_role_policy.scheduler]
}
