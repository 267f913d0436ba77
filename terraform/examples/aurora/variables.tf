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

variable "database_password" {
  description = "The password to give the database's user."
  type        = string
  sensitive   = true
  ephemeral   = true

  validation {
    condition     = can(regex("^[A-Za-z0-9]{24,64}$", var.database_password))
    error_message = "Use 24 to 64 letters and digits, as from `openssl rand -hex 24`."
  }
}

variable "database_revision" {
  description = "Raise this to set a changed password and restart the functions."
  type        = number
  default     = 1
}

variable "rds_roots_zip" {
  description = "A zip with RDS's root certificates at its top, as global-bundle.pem."
  type        = string
  default     = "rds-roots.zip"
}

variable "engine_version" {
  description = "An Aurora PostgreSQL version that your region offers and that can pause."
  type        = string
  default     = "17.5"
}

variable "let_database_sleep" {
  description = "Let Aurora pause after five idle minutes. The next request then waits for it to resume."
  type        = bool
  default     = false
}
