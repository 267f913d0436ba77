locals {
  # Each fires on a single occurrence. Worker throttles are left out: a busy worker causes them.
  failure_alarms = merge(
    {
      api-errors    = { function = "api", metric = "Errors", description = "The API function crashed or timed out." }
      api-throttles = { function = "api", metric = "Throttles", description = "The API reached its concurrency cap and refused requests." }
      worker-errors = { function = "worker", metric = "Errors", description = "The worker function failed or timed out." }
      worker-loop   = { function = "worker", metric = "RecursiveInvocationsDropped", description = "Lambda stopped a chain of worker invocations." }
    },
    !var.create_function_url ? {} : {
      api-5xx = { function = "api", metric = "Url5xxCount", description = "The public URL answered with a server error." }
    },
    !var.let_database_sleep ? {} : {
      worker-dropped = { function = "worker", metric = "AsyncEventsDropped", description = "A wake-up was lost, so a job may wait for the daily sweep." }
    },
  )
}

resource "aws_cloudwatch_metric_alarm" "failure" {
  for_each = local.failure_alarms

  alarm_name          = "${var.name}-${each.key}"
  alarm_description   = each.value.description
  namespace           = "AWS/Lambda"
  metric_name         = each.value.metric
  dimensions          = { FunctionName = aws_lambda_function.this[each.value.function].function_name }
  statistic           = "Sum"
  period              = 300
  evaluation_periods  = 1
  comparison_operator = "GreaterThanThreshold"
  threshold           = 0
  treat_missing_data  = "notBreaching"
  alarm_actions       = var.alarm_actions
  ok_actions          = var.alarm_actions
  tags                = var.tags
}

resource "aws_cloudwatch_metric_alarm" "worker_silent" {
  alarm_name          = "${var.name}-worker-silent"
  alarm_description   = "The sweep is not reaching the worker."
  namespace           = "AWS/Lambda"
  metric_name         = "Invocations"
  dimensions          = { FunctionName = aws_lambda_function.this["worker"].function_name }
  statistic           = "Sum"
  period              = var.let_database_sleep ? 86400 : 600
  evaluation_periods  = 2
  comparison_operator = "LessThanThreshold"
  threshold           = 1
  treat_missing_data  = "breaching"
  alarm_actions       = var.alarm_actions
  ok_actions          = var.alarm_actions
  tags                = var.tags

  depends_on = [aws_scheduler_schedule.sweep]
}
