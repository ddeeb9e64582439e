package storage

import (
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/ddl"
	"github.com/zarrowdb/zarrow/storage/internal/export"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/listing"
	"github.com/zarrowdb/zarrow/storage/internal/namespace"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
	"github.com/zarrowdb/zarrow/storage/internal/transaction"
)

// This file gives the layers above the names that they need. Each is described where it is defined.

//nolint:revive // they are described where they are defined
type (
	Files        = scan.Files
	Reader       = scan.Reader
	SharedPages  = parquet.SharedPages
	Excerpt      = scan.Excerpt
	Format       = fileformat.Format
	Places       = listing.Places
	File         = tableformat.File
	Writer       = tableformat.Writer
	ExportLayout = export.Layout

	Name            = catalog.Name
	Kind            = catalog.Kind
	Relation        = catalog.Relation
	Commit          = tableformat.Commit
	Entry           = catalog.Entry
	Column          = catalog.Column
	Rule            = catalog.Rule
	RuleType        = catalog.RuleType
	Key             = catalog.Key
	Series          = catalog.Series
	Catalog         = transaction.Catalog
	TableDefinition = ddl.TableDefinition
	Account         = catalog.Account
	ViewDefinition  = ddl.ViewDefinition
	Grant           = ddl.Grant
	Access          = authz.Access
	Privileges      = authz.Privileges
	Requirement     = authz.Requirement

	Identity  = transaction.Identity
	Isolation = transaction.Isolation
	Target    = transaction.Table
	Read      = transaction.Read
	Purpose   = transaction.Purpose
)

// File formats.
const (
	Parquet = fileformat.Parquet
	JSON    = fileformat.JSON
)

// Kinds of object, and the schema of temporary ones.
const (
	Schema     = catalog.Schema
	Table      = catalog.Table
	View       = catalog.View
	Index      = catalog.Index
	Constraint = catalog.Constraint
	Sequence   = catalog.Sequence
	Function   = catalog.Function
	Enum       = catalog.Enum
	Server     = catalog.Server
	Source     = catalog.Source
	System     = catalog.System
	Temporary  = catalog.Temporary
)

// Types of index and constraint.
const (
	PrimaryKey  = catalog.PrimaryKey
	Unique      = catalog.Unique
	UniqueIndex = catalog.UniqueIndex
	PlainIndex  = catalog.PlainIndex
	ForeignKey  = catalog.ForeignKey
	Check       = catalog.Check
	Generation  = catalog.Generation
)

// Roles and privileges.
const (
	Administrator = authz.Administrator
	Everyone      = authz.Everyone
	ReadFiles     = authz.ReadFiles
	WriteFiles    = authz.WriteFiles
	Select        = authz.Select
	Insert        = authz.Insert
	Update        = authz.Update
	Delete        = authz.Delete
	Truncate      = authz.Truncate
	References    = authz.References
	Usage         = authz.Usage
	Connect       = authz.Connect
	Ownership     = authz.Ownership
	WholeObject   = authz.WholeObject
	AnyColumn     = authz.AnyColumn
)

// Transactions' reads, locks and operations.
const (
	ForWrite     = transaction.ForWrite
	ForOwnTable  = transaction.ForOwnTable
	ForClient    = transaction.ForClient
	AccessShare  = transaction.AccessShare
	RowExclusive = transaction.RowExclusive
	Compaction   = transaction.Compaction
	ActionColumn = transaction.ActionColumn
	MaxRetention = tableformat.MaxRetention
)

// Values and functions that need no transaction.
var (
	Database       = authz.Database
	PrivilegeNames = authz.PrivilegeNames
	AllPrivileges  = authz.AllPrivileges
	FormatOf       = fileformat.Of
	CheckFields    = ddl.CheckFields
	CheckLocal     = ddl.CheckLocal
	OldColumn      = transaction.OldColumn
	FieldName      = namespace.FieldName
	NextValueOf    = ddl.NextValueOf
	SequenceCall   = ddl.SequenceCall
	IsConflict     = transaction.IsConflict
)
