variable "api_zip" {
  description = "The API function's zip."
  type        = string
  default     = "../../../target/lambda/countersign-api/bootstrap.zip"
}

variable "worker_zip" {
  description = "The worker function's zip."
  type        = string
  default     = "../../../target/lambda/countersign-worker/bootstrap.zip"
}

variable "master_key" {
  description = "32 bytes in base64. It is stored on the first apply, and later values are ignored."
  type        = string
  sensitive   = true
  ephemeral   = true

  validation {
    condition     = can(regex("^[A-Za-z0-9+/]{43}=$", var.master_key))
    error_message = "Generate it with `openssl rand -base64 32`."
  }
}

variable "database_url" {
  description = "The pooled URL. On Neon, that is the host with `-pooler` in its name."
  type        = string
  sensitive   = true
  ephemeral   = true
}

variable "direct_database_url" {
  description = "The URL that bypasses the pooler. Without a pooler, repeat database_url."
  type        = string
  sensitive   = true
  ephemeral   = true
}

variable "database_revision" {
  description = "Raise this to store changed URLs and restart the functions."
  type        = number
  default     = 1
}

variable "let_database_sleep" {
  description = "Leave the database alone while no job is due, so that it can suspend."
  type        = bool
  default     = false
}
