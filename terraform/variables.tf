variable "name" {
  description = "The start of every resource's name."
  type        = string
  default     = "countersign"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{0,31}$", var.name))
    error_message = "Use up to 32 lower-case letters, digits and hyphens, starting with a letter."
  }
}

variable "api_zip" {
  description = "The path of the API function's zip, from lambda/build.sh."
  type        = string
}

variable "worker_zip" {
  description = "The path of the worker function's zip, from lambda/build.sh."
  type        = string
}

variable "database_url_secret_arn" {
  description = "The secret that holds the database URL. It may point at a pooler."
  type        = string

  validation {
    condition     = can(regex(local.secret_arn_pattern, var.database_url_secret_arn))
    error_message = "Give the secret's complete ARN, not its name or its value."
  }
}

variable "direct_database_url_secret_arn" {
  description = "The secret that holds a URL that bypasses the pooler, for migrations."
  type        = string
  default     = null

  validation {
    condition     = var.direct_database_url_secret_arn == null || can(regex(local.secret_arn_pattern, var.direct_database_url_secret_arn))
    error_message = "Give the secret's complete ARN, not its name or its value."
  }
}

variable "master_key_secret_arn" {
  description = "The secret that holds the master key: 32 bytes in base64."
  type        = string

  validation {
    condition     = can(regex(local.secret_arn_pattern, var.master_key_secret_arn))
    error_message = "Give the secret's complete ARN, not its name or its value."
  }
}

variable "secret_kms_key_arns" {
  description = "The customer-managed keys, if any, that encrypt those secrets."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "api" {
  description = "The API function's size. At most `concurrency` instances run, each with a pool of `database_connections`."
  type = object({
    memory_mb            = optional(number, 512)
    timeout_seconds      = optional(number, 30)
    concurrency          = optional(number, 25)
    database_connections = optional(number, 2)
  })
  default  = {}
  nullable = false

  validation {
    condition     = var.api.concurrency >= 1 && var.api.database_connections >= 1
    error_message = "concurrency and database_connections must be at least 1: the cap is what protects Postgres."
  }
}

variable "worker" {
  description = "The worker function's size. A step may have only two thirds of `timeout_seconds` to finish in."
  type = object({
    memory_mb            = optional(number, 1024)
    timeout_seconds      = optional(number, 900)
    concurrency          = optional(number, 4)
    database_connections = optional(number, 4)
  })
  default  = {}
  nullable = false

  validation {
    condition     = var.worker.concurrency >= 2 && var.worker.database_connections >= 1
    error_message = "concurrency must be at least 2, so that a worker can hand over while it finishes, and database_connections at least 1."
  }
}

variable "let_database_sleep" {
  description = "Schedule the next due job and sweep daily, instead of sweeping each minute."
  type        = bool
  default     = false
  nullable    = false
}

variable "create_function_url" {
  description = "Give the API a public function URL. Turn it off to put your own API Gateway in front."
  type        = bool
  default     = true
  nullable    = false
}

variable "public_url" {
  description = "The address that clients use, for links in errors. By default it comes from the request."
  type        = string
  default     = null

  validation {
    condition     = var.public_url == null || can(regex("^https://[^/?#]+", var.public_url))
    error_message = "Give an https:// URL."
  }
}

variable "cors_origins" {
  description = "The origins of web pages that may call the API from a browser, such as https://shop.example.com."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for origin in var.cors_origins : can(regex("^https?://[a-z0-9.-]+(:[0-9]+)?$", origin))])
    error_message = "Give each origin as a browser sends it: a scheme, a lower-case host and perhaps a port, with no path or wildcard."
  }
}

variable "bedrock" {
  description = "Let these tenants' profiles use `aws_role`, and both functions' roles invoke these models and inference profiles."
  type = object({
    tenants    = list(string)
    model_arns = list(string)
  })
  default = null

  validation {
    condition     = var.bedrock == null || try(length(var.bedrock.tenants) > 0 && alltrue([for name in var.bedrock.tenants : can(regex("^[^, ]+$", name))]), false)
    error_message = "List at least one tenant, with one name in each entry."
  }

  validation {
    condition = var.bedrock == null || try(
      length(var.bedrock.model_arns) > 0 &&
      alltrue([for arn in var.bedrock.model_arns : can(regex("^arn:[a-z-]+:bedrock:[a-z0-9*-]*:[0-9]*:[a-z-]+/.+$", arn))]),
      false,
    )
    error_message = "List at least one model or inference profile, by its ARN."
  }
}

variable "vpc" {
  description = "Run both functions in these subnets, which need a route to AWS's APIs and to your models and Skills."
  type = object({
    subnet_ids         = list(string)
    security_group_ids = list(string)
  })
  default = null
}

variable "layer_arns" {
  description = "Layers for both functions, such as one with the database's root certificates."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "environment" {
  description = "More variables for both functions, such as RUST_LOG. They are stored in the state, so put no secret here."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = !anytrue([for name in keys(var.environment) : can(regex("^(DATABASE_(LISTEN_)?URL|COUNTERSIGN_MASTER_KEY)$", name))])
    error_message = "Database URLs and the master key belong in Secrets Manager. Pass their ARNs."
  }

  validation {
    condition = !anytrue([
      for name in keys(var.environment) :
      can(regex("^COUNTERSIGN_(.*_SECRET|SCHEDULE_.*|APPROVERS|WORKER_FUNCTION|DATABASE_CONNECTIONS|PUBLIC_URL|CORS_ORIGINS|BEDROCK_ROLE_TENANTS)$", name))
    ])
    error_message = "The module sets this variable itself. Use the matching input, where there is one."
  }
}

variable "log_retention_days" {
  description = "How long logs are kept: one of the periods that CloudWatch Logs offers."
  type        = number
  default     = 30
  nullable    = false
}

variable "alarm_actions" {
  description = "ARNs, such as SNS topics, to notify when an alarm starts or ends."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "tags" {
  description = "Tags for every resource that takes them."
  type        = map(string)
  default     = {}
  nullable    = false
}
