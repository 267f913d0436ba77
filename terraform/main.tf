data "aws_caller_identity" "current" {}
data "aws_partition" "current" {}
data "aws_region" "current" {}

locals {
  account   = data.aws_caller_identity.current.account_id
  partition = data.aws_partition.current.partition
  region    = data.aws_region.current.region

  secret_arn_pattern = "^arn:[a-z-]+:secretsmanager:[a-z0-9-]+:[0-9]{12}:secret:[A-Za-z0-9/_+=.@-]+-[A-Za-z0-9]{6}$"

  alias = "live"

  # Spelled out, because the worker's own environment and role name its alias.
  function_arn_prefix = "arn:${local.partition}:lambda:${local.region}:${local.account}:function"
  live_worker_arn     = "${local.function_arn_prefix}:${var.name}-worker:${local.alias}"

  shared_secrets = {
    COUNTERSIGN_DATABASE_URL_SECRET = var.database_url_secret_arn
    COUNTERSIGN_MASTER_KEY_SECRET   = var.master_key_secret_arn
  }

  functions = {
    api = merge(var.api, {
      name    = "${var.name}-api"
      zip     = var.api_zip
      secrets = local.shared_secrets
    })
    worker = merge(var.worker, {
      name = "${var.name}-worker"
      zip  = var.worker_zip
      secrets = merge(local.shared_secrets, var.direct_database_url_secret_arn == null ? {} : {
        COUNTERSIGN_DIRECT_DATABASE_URL_SECRET = var.direct_database_url_secret_arn
      })
    })
  }

  environment = merge(
    var.environment,
    {
      COUNTERSIGN_APPROVERS       = "keys"
      COUNTERSIGN_WORKER_FUNCTION = local.live_worker_arn
    },
    var.public_url == null ? {} : { COUNTERSIGN_PUBLIC_URL = var.public_url },
    length(var.cors_origins) == 0 ? {} : { COUNTERSIGN_CORS_ORIGINS = join(",", var.cors_origins) },
    var.bedrock == null ? {} : { COUNTERSIGN_BEDROCK_ROLE_TENANTS = join(",", var.bedrock.tenants) },
    !var.let_database_sleep ? {} : {
      COUNTERSIGN_SCHEDULE_GROUP    = aws_scheduler_schedule_group.this.name
      COUNTERSIGN_SCHEDULE_ROLE_ARN = aws_iam_role.scheduler.arn
    },
  )
}

resource "aws_cloudwatch_log_group" "function" {
  for_each = local.functions

  name              = "/aws/lambda/${each.value.name}"
  retention_in_days = var.log_retention_days
  tags              = var.tags
}

resource "aws_lambda_function" "this" {
  for_each = local.functions

  function_name    = each.value.name
  role             = aws_iam_role.function[each.key].arn
  filename         = each.value.zip
  source_code_hash = filebase64sha256(each.value.zip)
  runtime          = "provided.al2023"
  handler          = "bootstrap"
  architectures    = ["x86_64"]
  layers           = var.layer_arns
  publish          = true
  tags             = var.tags

  memory_size                    = each.value.memory_mb
  timeout                        = each.value.timeout_seconds
  reserved_concurrent_executions = each.value.concurrency

  environment {
    variables = merge(local.environment, each.value.secrets, {
      COUNTERSIGN_DATABASE_CONNECTIONS = tostring(each.value.database_connections)
    })
  }

  logging_config {
    log_format = "Text"
    log_group  = aws_cloudwatch_log_group.function[each.key].name
  }

  dynamic "vpc_config" {
    for_each = var.vpc[*]

    content {
      subnet_ids         = vpc_config.value.subnet_ids
      security_group_ids = vpc_config.value.security_group_ids
    }
  }

  depends_on = [aws_iam_role_policy.function]
}

# Traffic reaches only the aliases. A release publishes new versions, migrates with the new worker,
# and then moves the aliases, so a failed migration leaves the old code serving.
resource "aws_lambda_invocation" "migrate" {
  function_name = aws_lambda_function.this["worker"].function_name
  qualifier     = aws_lambda_function.this["worker"].version
  input         = jsonencode({ command = "migrate" })

  lifecycle {
    postcondition {
      condition     = try(jsondecode(self.result).migrated, false)
      error_message = "The worker did not confirm the migration. Check that worker_zip is the worker's zip."
    }
  }
}

resource "aws_lambda_alias" "worker" {
  name             = local.alias
  function_name    = aws_lambda_function.this["worker"].function_name
  function_version = aws_lambda_function.this["worker"].version

  depends_on = [aws_lambda_invocation.migrate]
}

resource "aws_lambda_alias" "api" {
  name             = local.alias
  function_name    = aws_lambda_function.this["api"].function_name
  function_version = aws_lambda_function.this["api"].version

  # The worker moves first, so that it understands every job the new API queues.
  depends_on = [aws_lambda_alias.worker]
}

resource "aws_lambda_function_event_invoke_config" "worker" {
  function_name          = aws_lambda_alias.worker.function_name
  qualifier              = aws_lambda_alias.worker.name
  maximum_retry_attempts = 2

  # The sweep each minute makes an old wake-up worthless. Without it, a late one beats none.
  maximum_event_age_in_seconds = var.let_database_sleep ? 21600 : 300
}
