output "url" {
  description = "The API's public address, without a trailing slash. Null without a function URL."
  value       = one([for url in aws_lambda_function_url.api : trimsuffix(url.function_url, "/")])
}

output "api_arn" {
  description = "The API's live alias, for an API Gateway integration."
  value       = aws_lambda_alias.api.arn
}

output "worker_arn" {
  description = "The worker's live alias. Whoever may invoke the worker can create an admin key."
  value       = aws_lambda_alias.worker.arn
}

output "role_names" {
  description = "The roles of `api` and `worker`."
  value       = { for key, role in aws_iam_role.function : key => role.name }
}

output "log_group_names" {
  description = "The log groups of `api` and `worker`."
  value       = { for key, group in aws_cloudwatch_log_group.function : key => group.name }
}

output "max_database_connections" {
  description = "What the pools hold when both functions are at their caps."
  value       = sum([for function in values(local.functions) : function.concurrency * function.database_connections])
}
