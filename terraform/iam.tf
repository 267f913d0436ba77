locals {
  wake_worker_statement = {
    Sid      = "WakeWorker"
    Effect   = "Allow"
    Action   = ["lambda:InvokeFunction"]
    Resource = [local.live_worker_arn]
  }

  decrypt_statement = {
    Sid       = "DecryptSecrets"
    Effect    = "Allow"
    Action    = ["kms:Decrypt"]
    Resource  = var.secret_kms_key_arns
    Condition = { StringEquals = { "kms:ViaService" = "secretsmanager.${local.region}.amazonaws.com" } }
  }

  schedule_statements = [
    {
      Sid      = "ScheduleNextJob"
      Effect   = "Allow"
      Action   = ["scheduler:CreateSchedule"]
      Resource = ["arn:${local.partition}:scheduler:${local.region}:${local.account}:schedule/${aws_scheduler_schedule_group.this.name}/*"]
    },
    {
      Sid       = "PassSchedulerRole"
      Effect    = "Allow"
      Action    = ["iam:PassRole"]
      Resource  = [aws_iam_role.scheduler.arn]
      Condition = { StringEquals = { "iam:PassedToService" = "scheduler.amazonaws.com" } }
    },
  ]

  # The API needs this too, since it is what checks a profile's models.
  bedrock_statements = [for bedrock in var.bedrock[*] : {
    Sid      = "InvokeModels"
    Effect   = "Allow"
    Action   = ["bedrock:InvokeModel", "bedrock:InvokeModelWithResponseStream"]
    Resource = bedrock.model_arns
  }]

  # Lambda needs these on every resource to join a VPC. The second statement keeps them from the
  # functions' own code, whose requests alone carry lambda:SourceFunctionArn.
  network_actions = [
    "ec2:AssignPrivateIpAddresses",
    "ec2:CreateNetworkInterface",
    "ec2:DeleteNetworkInterface",
    "ec2:DescribeNetworkInterfaces",
    "ec2:DescribeSubnets",
    "ec2:UnassignPrivateIpAddresses",
  ]
  network_statements = [
    {
      Sid      = "JoinVpc"
      Effect   = "Allow"
      Action   = local.network_actions
      Resource = ["*"]
    },
    {
      Sid       = "DenyNetworkChangesFromCode"
      Effect    = "Deny"
      Action    = local.network_actions
      Resource  = ["*"]
      Condition = { ArnLike = { "lambda:SourceFunctionArn" = "${local.function_arn_prefix}:*" } }
    },
  ]
}

resource "aws_iam_role" "function" {
  for_each = local.functions

  name = "${each.value.name}-${local.region}"
  tags = var.tags

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "lambda.amazonaws.com" }
    }]
  })
}

resource "aws_iam_role_policy" "function" {
  for_each = local.functions

  name = "run"
  role = aws_iam_role.function[each.key].name

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = concat(
      [
        {
          Sid      = "WriteLogs"
          Effect   = "Allow"
          Action   = ["logs:CreateLogStream", "logs:PutLogEvents"]
          Resource = ["${aws_cloudwatch_log_group.function[each.key].arn}:*"]
        },
        {
          Sid      = "ReadSecrets"
          Effect   = "Allow"
          Action   = ["secretsmanager:GetSecretValue"]
          Resource = values(each.value.secrets)
        },
        local.wake_worker_statement,
      ],
      [for statement in [local.decrypt_statement] : statement if length(var.secret_kms_key_arns) > 0],
      [for statement in local.schedule_statements : statement if var.let_database_sleep],
      [for statement in local.network_statements : statement if var.vpc != null],
      local.bedrock_statements,
    )
  })
}

resource "aws_iam_role" "scheduler" {
  name = "${var.name}-scheduler-${local.region}"
  tags = var.tags

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "scheduler.amazonaws.com" }
      Condition = {
        StringEquals = {
          "aws:SourceAccount" = local.account
          "aws:SourceArn"     = aws_scheduler_schedule_group.this.arn
        }
      }
    }]
  })
}

resource "aws_iam_role_policy" "scheduler" {
  name   = "wake-worker"
  role   = aws_iam_role.scheduler.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [local.wake_worker_statement] })
}
