mock_provider "aws" {
  source = "./tests/mocks"
}

override_resource {
  target = aws_lambda_function.this["worker"]
  values = { version = "7" }
}

override_resource {
  target = aws_lambda_alias.worker
  values = { arn = "arn:aws:lambda:eu-west-1:111122223333:function:countersign-worker:live" }
}

override_resource {
  target = aws_iam_role.scheduler
  values = { arn = "arn:aws:iam::111122223333:role/scheduler" }
}

variables {
  api_zip                        = "tests/mocks/package.txt"
  worker_zip                     = "tests/mocks/package.txt"
  database_url_secret_arn        = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:pooled-AbCdEf"
  direct_database_url_secret_arn = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:direct-AbCdEf"
  master_key_secret_arn          = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:key-AbCdEf"
}

# Targeting creates only what the API's alias depends on.
run "migrates_before_either_alias_moves" {
  plan_options {
    target = [aws_lambda_alias.api]
  }

  assert {
    condition = (
      aws_lambda_invocation.migrate.function_name == "countersign-worker" &&
      aws_lambda_invocation.migrate.qualifier == "7" &&
      jsondecode(aws_lambda_invocation.migrate.input).command == "migrate"
    )
    error_message = "The new worker version must migrate first."
  }

  assert {
    condition     = aws_lambda_alias.worker.function_version == "7" && aws_lambda_alias.api.function_version == "3"
    error_message = "Each alias must point at its own function's new version."
  }
}

run "defaults" {
  assert {
    condition = alltrue([
      for function in aws_lambda_function.this :
      function.publish && function.runtime == "provided.al2023" && length(function.vpc_config) == 0
    ])
    error_message = "Both functions must publish versions, outside any VPC."
  }

  assert {
    condition = aws_lambda_function.this["api"].environment[0].variables == tomap({
      COUNTERSIGN_APPROVERS            = "keys"
      COUNTERSIGN_DATABASE_CONNECTIONS = "2"
      COUNTERSIGN_DATABASE_URL_SECRET  = var.database_url_secret_arn
      COUNTERSIGN_MASTER_KEY_SECRET    = var.master_key_secret_arn
      COUNTERSIGN_WORKER_FUNCTION      = aws_lambda_alias.worker.arn
    })
    error_message = "The API's environment is not what the function expects."
  }

  assert {
    condition     = aws_lambda_function.this["worker"].environment[0].variables.COUNTERSIGN_DIRECT_DATABASE_URL_SECRET == var.direct_database_url_secret_arn
    error_message = "The worker must migrate through the direct URL."
  }

  assert {
    condition = alltrue([
      for resource in concat(aws_lambda_function_url.api[*], aws_lambda_permission.invoke_url[*], aws_lambda_permission.invoke_through_url[*]) :
      resource.function_name == "countersign-api" && resource.qualifier == "live"
    ])
    error_message = "Only the API's live alias may be public."
  }

  assert {
    condition = (
      aws_lambda_permission.invoke_url[0].action == "lambda:InvokeFunctionUrl" &&
      aws_lambda_permission.invoke_url[0].function_url_auth_type == "NONE" &&
      aws_lambda_permission.invoke_through_url[0].action == "lambda:InvokeFunction" &&
      aws_lambda_permission.invoke_through_url[0].invoked_via_function_url
    )
    error_message = "The URL needs both grants, each limited to the URL."
  }

  assert {
    condition = (
      aws_scheduler_schedule.sweep.schedule_expression == "rate(1 minute)" &&
      aws_scheduler_schedule.sweep.target[0].arn == aws_lambda_alias.worker.arn &&
      aws_scheduler_schedule.sweep.target[0].input == "{}"
    )
    error_message = "The live worker must be swept each minute."
  }

  assert {
    condition = { for statement in jsondecode(aws_iam_role_policy.function["api"].policy).Statement : join(" ", statement.Action) => statement.Resource } == {
      "logs:CreateLogStream logs:PutLogEvents" = ["${aws_cloudwatch_log_group.function["api"].arn}:*"]
      "secretsmanager:GetSecretValue"          = [var.database_url_secret_arn, var.master_key_secret_arn]
      "lambda:InvokeFunction"                  = [aws_lambda_alias.worker.arn]
    }
    error_message = "The API may write its logs, read its two secrets and wake the worker, and nothing else."
  }

  assert {
    condition     = strcontains(aws_iam_role_policy.function["worker"].policy, var.direct_database_url_secret_arn)
    error_message = "The worker must be able to read the direct URL."
  }

  assert {
    condition     = jsondecode(aws_iam_role.scheduler.assume_role_policy).Statement[0].Condition.StringEquals["aws:SourceArn"] == aws_scheduler_schedule_group.this.arn
    error_message = "Only this group's schedules may use the scheduler's role."
  }

  assert {
    condition = (
      aws_lambda_function.this["api"].reserved_concurrent_executions == 25 &&
      aws_lambda_function.this["worker"].reserved_concurrent_executions == 4 &&
      output.max_database_connections == 66
    )
    error_message = "Concurrency must be capped."
  }

  assert {
    condition     = alltrue([for group in aws_cloudwatch_log_group.function : group.retention_in_days == 30])
    error_message = "Logs must expire."
  }

  assert {
    condition     = keys(aws_cloudwatch_metric_alarm.failure) == ["api-5xx", "api-errors", "api-throttles", "worker-errors", "worker-loop"]
    error_message = "An alarm is missing."
  }

  assert {
    condition     = output.url == "https://api.example.com"
    error_message = "The URL must have no trailing slash."
  }
}

run "sleeping_database_in_a_vpc_behind_a_gateway" {
  variables {
    let_database_sleep             = true
    create_function_url            = false
    direct_database_url_secret_arn = null
    public_url                     = "https://agents.example.com"
    secret_kms_key_arns            = ["arn:aws:kms:eu-west-1:111122223333:key/secrets"]
    alarm_actions                  = ["arn:aws:sns:eu-west-1:111122223333:alarms"]
    environment                    = { RUST_LOG = "debug" }
    vpc                            = { subnet_ids = ["subnet-1"], security_group_ids = ["sg-1"] }
  }

  assert {
    condition     = aws_scheduler_schedule.sweep.schedule_expression == "rate(1 day)" && aws_cloudwatch_metric_alarm.worker_silent.period == 86400
    error_message = "The sweep, and the alarm that watches it, must slow down."
  }

  assert {
    condition = alltrue([
      for function in aws_lambda_function.this :
      function.environment[0].variables.COUNTERSIGN_SCHEDULE_GROUP == "countersign" &&
      function.environment[0].variables.COUNTERSIGN_SCHEDULE_ROLE_ARN == aws_iam_role.scheduler.arn &&
      function.environment[0].variables.COUNTERSIGN_PUBLIC_URL == var.public_url &&
      function.environment[0].variables.RUST_LOG == "debug" &&
      !contains(keys(function.environment[0].variables), "COUNTERSIGN_DIRECT_DATABASE_URL_SECRET") &&
      function.vpc_config[0].subnet_ids == toset(["subnet-1"])
    ])
    error_message = "The options must reach both functions."
  }

  assert {
    condition = alltrue([
      for role in aws_iam_role_policy.function :
      { for statement in slice(jsondecode(role.policy).Statement, 3, 8) : "${statement.Effect} ${statement.Sid}" => statement.Resource } == {
        "Allow DecryptSecrets"            = ["arn:aws:kms:eu-west-1:111122223333:key/secrets"]
        "Allow ScheduleNextJob"           = ["arn:aws:scheduler:eu-west-1:111122223333:schedule/countersign/*"]
        "Allow PassSchedulerRole"         = [aws_iam_role.scheduler.arn]
        "Allow JoinVpc"                   = ["*"]
        "Deny DenyNetworkChangesFromCode" = ["*"]
      }
    ])
    error_message = "Each option must add its own narrow grant."
  }

  assert {
    condition     = output.url == null && length(aws_lambda_permission.invoke_url) + length(aws_lambda_permission.invoke_through_url) == 0
    error_message = "Without a URL, nothing may be public."
  }

  assert {
    condition     = aws_cloudwatch_metric_alarm.failure["worker-dropped"].alarm_actions == toset(var.alarm_actions)
    error_message = "A lost wake-up must notify someone."
  }
}

run "bedrock_and_browsers" {
  variables {
    cors_origins = ["https://shop.example.com", "http://localhost:3000"]
    bedrock = {
      tenants = ["acme", "globex"]
      model_arns = [
        "arn:aws:bedrock:eu-west-1:111122223333:inference-profile/eu.maker.model-v1:0",
        "arn:aws:bedrock:*::foundation-model/maker.model-v1:0",
      ]
    }
  }

  assert {
    condition = alltrue([
      for function in aws_lambda_function.this :
      function.environment[0].variables.COUNTERSIGN_BEDROCK_ROLE_TENANTS == "acme,globex" &&
      function.environment[0].variables.COUNTERSIGN_CORS_ORIGINS == "https://shop.example.com,http://localhost:3000"
    ])
    error_message = "The tenants and the origins must reach both functions."
  }

  assert {
    condition = alltrue([
      for role in aws_iam_role_policy.function :
      jsonencode([for statement in jsondecode(role.policy).Statement : [statement.Action, statement.Resource] if strcontains(statement.Action[0], "bedrock")]) ==
      jsonencode([[["bedrock:InvokeModel", "bedrock:InvokeModelWithResponseStream"], var.bedrock.model_arns]])
    ])
    error_message = "Both roles may invoke the listed models, and do nothing else in Bedrock."
  }
}

run "refuses_bedrock_for_no_tenant_or_without_its_grant" {
  command = plan

  variables {
    bedrock     = { tenants = [], model_arns = ["arn:aws:bedrock:*::foundation-model/maker.model-v1:0"] }
    environment = { COUNTERSIGN_BEDROCK_ROLE_TENANTS = "acme" }
  }

  expect_failures = [var.bedrock, var.environment]
}

run "refuses_bad_input" {
  command = plan

  variables {
    name                           = "Not a name"
    database_url_secret_arn        = "postgres://user:password@db.example.com/countersign"
    direct_database_url_secret_arn = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:*"
    master_key_secret_arn          = "master-key"
    api                            = { concurrency = -1 }
    worker                         = { concurrency = 1 }
    public_url                     = "agents.example.com"
    cors_origins                   = ["https://shop.example.com/"]
    bedrock                        = { tenants = ["acme"], model_arns = ["*"] }
    environment                    = { DATABASE_URL = "postgres://db.example.com/countersign" }
  }

  expect_failures = [
    var.name,
    var.database_url_secret_arn,
    var.direct_database_url_secret_arn,
    var.master_key_secret_arn,
    var.api,
    var.worker,
    var.public_url,
    var.cors_origins,
    var.bedrock,
    var.environment,
  ]
}

run "stops_when_the_migration_is_not_confirmed" {
  state_key = "unconfirmed"

  override_resource {
    target = aws_lambda_invocation.migrate
    values = { result = "{}" }
  }

  expect_failures = [aws_lambda_invocation.migrate]
}
